import { Module } from '@nestjs/common';
import { CanariesController } from './canaries.controller.js';
import { CanaryLoop } from './canary-loop.js';
import { CanaryWatch } from './canary-watch.js';

@Module({ controllers: [CanariesController], providers: [CanaryLoop, CanaryWatch] })
export class CanariesModule {}
