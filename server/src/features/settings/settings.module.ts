import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module.js';
import { SettingChecks } from './setting-checks.js';
import { SettingsController } from './settings.controller.js';

@Module({ imports: [ChangesModule], controllers: [SettingsController], providers: [SettingChecks] })
export class SettingsModule {}
