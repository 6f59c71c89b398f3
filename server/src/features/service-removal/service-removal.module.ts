import { Module } from '@nestjs/common';
import { PlatformModule } from '../../platform/platform.module.js';
import { ChangesModule } from '../changes/changes.module.js';
import { DeliveryModule } from '../delivery/delivery.module.js';
import { EnvironmentsModule } from '../environments/environments.module.js';
import { LiveModule } from '../live/live.module.js';
import { ServiceRemovalController } from './service-removal.controller.js';

@Module({
  imports: [ChangesModule, DeliveryModule, EnvironmentsModule, LiveModule, PlatformModule],
  controllers: [ServiceRemovalController],
})
export class ServiceRemovalModule {}
