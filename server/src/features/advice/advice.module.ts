import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module.js';
import { DeliveryModule } from '../delivery/delivery.module.js';
import { MetricsModule } from '../metrics/metrics.module.js';
import { RulesModule } from '../rules/rules.module.js';
import { AdviceController } from './advice.controller.js';

@Module({ imports: [ChangesModule, DeliveryModule, MetricsModule, RulesModule], controllers: [AdviceController] })
export class AdviceModule {}
