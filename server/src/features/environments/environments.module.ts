import { Module } from '@nestjs/common';
import { PlatformModule } from '../../platform/platform.module.js';
import { LiveModule } from '../live/live.module.js';
import { Catalog } from './catalog.js';
import { EnvironmentsController } from './environments.controller.js';

@Module({
  imports: [LiveModule, PlatformModule],
  controllers: [EnvironmentsController],
  providers: [Catalog],
  exports: [Catalog],
})
export class EnvironmentsModule {}
