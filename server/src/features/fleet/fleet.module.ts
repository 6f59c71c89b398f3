import { Module } from '@nestjs/common';
import { PlatformModule } from '../../platform/platform.module.js';
import { DeliveryModule } from '../delivery/delivery.module.js';
import { FleetController } from './fleet.controller.js';
import { Leases } from './leases.js';

@Module({ imports: [DeliveryModule, PlatformModule], controllers: [FleetController], providers: [Leases] })
export class FleetModule {}
