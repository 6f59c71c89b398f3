import { Global, Module } from '@nestjs/common';
import { ClockSteps } from './clock-steps.js';
import { Documents } from './documents.js';
import { Timers } from './timers.js';
import { Writer } from './writer.js';

@Global()
@Module({ providers: [Documents, Writer, Timers, ClockSteps], exports: [Documents, Writer] })
export class ChangesModule {}
