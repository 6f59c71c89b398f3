import { Module } from '@nestjs/common';
import { PlatformModule } from '../../platform/platform.module.js';
import { ChangesModule } from '../changes/changes.module.js';
import { DeliveryModule } from '../delivery/delivery.module.js';
import { RulesModule } from '../rules/rules.module.js';
import { ExerciseLog } from './exercise-log.js';
import { SwitchesController } from './switches.controller.js';
import { Switches } from './switches.js';

@Module({
  imports: [ChangesModule, DeliveryModule, PlatformModule, RulesModule],
  controllers: [SwitchesController],
  providers: [Switches, ExerciseLog],
})
export class SwitchesModule {}
