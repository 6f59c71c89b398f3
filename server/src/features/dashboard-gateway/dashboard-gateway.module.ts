import { Module } from '@nestjs/common';
import { PlatformModule } from '../../platform/platform.module.js';
import { AccessModule } from '../access/access.module.js';
import { LiveModule } from '../live/live.module.js';
import { DashboardGateway } from './dashboard-gateway.js';

@Module({ imports: [AccessModule, LiveModule, PlatformModule], providers: [DashboardGateway] })
export class DashboardGatewayModule {}
