import { Module } from '@nestjs/common';
import { PlatformModule } from '../../platform/platform.module.js';
import { ClockSteps } from './clock-steps.js';
import { Documents } from './documents.js';
import { Timers } from './timers.js';
import { Writer } from './writer.js';

@Module({ imports: [PlatformModule], providers: [Documents, Writer, Timers, ClockSteps], exports: [Documents, Writer] })
export class ChangesModule {}
