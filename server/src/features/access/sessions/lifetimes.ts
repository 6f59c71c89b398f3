import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Timekeeper } from '../../../platform/clock/timekeeper.js';
import { restamp } from '../access-writer.js';

/** When the server follows a step of the wall clock, sessions and one-time links keep the time that they had left. */
@Injectable()
export class Lifetimes implements OnModuleInit {
  constructor(private readonly timekeeper: Timekeeper) {}

  onModuleInit(): void {
    this.timekeeper.onStep(async ({ ms }, manager) => {
      await restamp(manager);
      for (const table of ['sessions', 'links']) {
        await manager.query(`UPDATE ${table} SET expires_at = expires_at + $1::interval`, [`${ms} ms`]);
      }
    });
  }
}
