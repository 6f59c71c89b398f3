import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Clock implements MigrationInterface {
  readonly name = 'Clock1798610000000';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE clock (
        only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
        version bigint NOT NULL DEFAULT 0,
        reckoning json
      );
      INSERT INTO clock DEFAULT VALUES;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE clock');
  }
}
