import { Module } from '@nestjs/common';
import { APP_FILTER, DiscoveryModule } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { Timekeeper } from './clock/timekeeper.js';
import { Bus } from './cluster/bus.js';
import { Drain } from './cluster/drain.js';
import { Leadership } from './cluster/leadership.js';
import { ThisNode } from './cluster/node.js';
import { Peers } from './cluster/peers.js';
import { Relay } from './cluster/relay.js';
import { Config } from './config.js';
import { Outbound } from './http/outbound.js';
import { ProblemFilter } from './http/problem.filter.js';
import { PublicUrl } from './http/public-url.js';
import { Sockets } from './http/sockets.js';
import { SystemController } from './http/system.controller.js';
import { RESOURCE_PROVIDERS } from './resources.js';
import { Ticker } from './ticker.js';

const SERVICES = [Ticker, Timekeeper, ThisNode, Bus, Leadership, Peers, Relay, Drain, Sockets, PublicUrl, Outbound];

@Module({
  imports: [DiscoveryModule],
  controllers: [SystemController],
  providers: [...RESOURCE_PROVIDERS, ...SERVICES, { provide: APP_FILTER, useClass: ProblemFilter }],
  exports: [Config, DataSource, ...SERVICES],
})
export class PlatformModule {}
