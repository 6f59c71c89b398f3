import { Module } from '@nestjs/common';
import { PlatformModule } from '../../platform/platform.module.js';
import { ChangesModule } from '../changes/changes.module.js';
import { DeliveryModule } from '../delivery/delivery.module.js';
import { EnvironmentsModule } from '../environments/environments.module.js';
import { LiveModule } from '../live/live.module.js';
import { MetricsModule } from '../metrics/metrics.module.js';
import { AlertSources } from './alert-sources.js';
import { AlertsController } from './alerts.controller.js';
import { DestinationsController } from './destinations.controller.js';
import { Dispatcher } from './dispatcher.js';
import { Sender } from './sender.js';

@Module({
  imports: [ChangesModule, DeliveryModule, EnvironmentsModule, LiveModule, MetricsModule, PlatformModule],
  controllers: [AlertsController, DestinationsController],
  providers: [AlertSources, Dispatcher, Sender],
})
export class AlertsModule {}
