import { Module } from '@nestjs/common';
import { PlatformModule } from '../../platform/platform.module.js';
import { ChangesModule } from '../changes/changes.module.js';
import { Live } from './live.js';

@Module({ imports: [ChangesModule, PlatformModule], providers: [Live], exports: [Live] })
export class LiveModule {}
