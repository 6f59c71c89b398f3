import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { COMMAND_GROUPS } from './command-list.js';
import { EXIT, Failure } from './exit.js';
import { addExamples } from './options.js';
import { note, printJson, printable } from './terminal/output.js';

interface CommandModule {
  define: (command: Command) => void;
}

function readVersion(): string {
  return (JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')) as { version: string }).version;
}

async function buildProgram(wanted: string | undefined): Promise<Command> {
  const program = new Command('spillway')
    .description('Rate limits, circuit breakers and degrade switches that change without a deploy.')
    .version(readVersion())
    .showHelpAfterError('Add --help to see options and examples.')
    .exitOverride();
  addExamples(program, ['status', 'degrade checkout/points --reason "points is timing out"', 'help degrade']);
  for (const [group, commands] of Object.entries(COMMAND_GROUPS)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = program.command(name).description(summary).helpGroup(group);
      if (name === wanted) ((await import(`./commands/${name}.js`)) as CommandModule).define(command);
    }
  }
  return program;
}

function report(error: unknown, asJson: boolean): number {
  // Commander has already printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  const failure =
    error instanceof Failure ? error : new Failure(error instanceof Error ? error.message : String(error));
  note(failure.message.split('\n').map(printable).join('\n'));
  const { faults } = error as { faults?: unknown };
  if (asJson) printJson({ error: failure.message, faults, ...failure.details });
  return failure.exitCode;
}

export async function main(args: string[]): Promise<void> {
  // A reader that closes the pipe early, such as `head`, is not a failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
  try {
    const program = await buildProgram(args[0] === 'help' ? args[1] : args[0]);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = report(error, args.includes('--json'));
  }
}
