import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A removed service keeps its row, so that its revisions go on rising if the name is used again. */
export class RemovedServices implements MigrationInterface {
  readonly name = 'RemovedServices1798621730000';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE services ADD removed boolean NOT NULL DEFAULT false');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE services DROP removed');
  }
}
