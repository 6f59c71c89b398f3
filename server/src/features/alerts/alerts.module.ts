import { Module } from '@nestjs/common';
import { AlertSources } from './alert-sources.js';
import { AlertsController } from './alerts.controller.js';
import { DestinationsController } from './destinations.controller.js';
import { Dispatcher } from './dispatcher.js';
import { Sender } from './sender.js';

@Module({ controllers: [AlertsController, DestinationsController], providers: [AlertSources, Dispatcher, Sender] })
export class AlertsModule {}
