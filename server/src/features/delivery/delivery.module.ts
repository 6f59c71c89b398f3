import { Global, Module } from '@nestjs/common';
import { Admission } from './admission.js';
import { Channels } from './channels.js';
import { CodeReports } from './code-reports.js';
import { DeliveryController } from './delivery.controller.js';
import { Explainer } from './explainer.js';
import { FleetSizes } from './fleet-sizes.js';
import { Instances } from './instances.js';
import { Lineage } from './lineage.js';
import { SdkGateway } from './sdk-gateway.js';

const SHARED = [Channels, SdkGateway, Instances, FleetSizes];

@Global()
@Module({
  controllers: [DeliveryController],
  providers: [...SHARED, Admission, CodeReports, Explainer, Lineage],
  exports: SHARED,
})
export class DeliveryModule {}
