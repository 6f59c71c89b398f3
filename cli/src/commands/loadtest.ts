import { toMs } from '@spillway/contract';
import { InvalidArgumentError, type Command } from 'commander';
import { Pool } from 'undici';
import { EXIT, Failure } from '../exit.js';
import { findKnee, ratesBetween, strainOf, type Finding } from '../loadtest/knee.js';
import { runStep, type Load, type Step } from '../loadtest/run-step.js';
import { addExamples, addJson, wholeNumberIn, type JsonOption } from '../options.js';
import { parseDuration } from '../remote/values.js';
import { note, printResult, showProgress, table } from '../terminal/output.js';

const MOST_RATE = 20_000;
const PROGRESS_STEPS = 20;

interface Options extends JsonOption {
  from: number;
  to: number;
  step: string;
  timeout: string;
  method: string;
  header?: string[];
  body?: string;
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username) return url;
  throw new InvalidArgumentError(
    'It must be an address like http://127.0.0.1:3000/orders, with any password in a header.',
  );
}

function addHeader(text: string, earlier: string[] = []): string[] {
  const [, name, value] = /^([\w-]+):\s*(.*)$/.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError('It must look like "Name: value".');
  return [...earlier, name, value];
}

function conclusion({ strain, healthyRate, suggestedLimit }: Finding, last: Step | undefined): string {
  if (strain === null) return `No knee up to ${healthyRate}/s. Raise --to to look further.`;
  if (strain === 'limited')
    return `A limit already holds it to about ${Math.round(last?.passedPerSecond ?? 0)}/s, before any knee.`;
  if (strain === 'unsent') return `This machine could not send ${last?.rate}/s, so no knee was found.`;
  const how = strain === 'slow' ? 'slowed down' : `began to fail (${last?.firstFailure})`;
  if (suggestedLimit === null) return `It ${how} at the very first step, so no limit can be suggested.`;
  return `It handled ${healthyRate}/s and ${how} at ${last?.rate}/s. Suggested, with 20% to spare: limits: [{ rate: ${suggestedLimit} }]`;
}

function describe(steps: Step[], finding: Finding): string[] {
  const ms = (value: number | null): string => (value === null ? '-' : `${value.toFixed(1)} ms`);
  const rows = steps.map(({ rate, passed, limited, failed, p50Ms, p99Ms }) => [
    `${rate}/s`,
    ...[passed, limited, failed].map(String),
    ms(p50Ms),
    ms(p99Ms),
  ]);
  return [...table(['Rate', 'Passed', 'Limited', 'Failed', 'p50', 'p99'], rows), '', conclusion(finding, steps.at(-1))];
}

/** Stops at the first step that overloads the service, since more load would only harm it. */
async function climb(load: Load, rates: number[], quiet: boolean): Promise<Step[]> {
  const steps: Step[] = [];
  for (const rate of rates) {
    let shown = -1;
    const step = await runStep(load, rate, (share) => {
      const reached = Math.floor(share * PROGRESS_STEPS);
      if (reached > shown)
        showProgress(`Step ${steps.length + 1} of ${rates.length}: ${rate}/s, ${Math.round(share * 100)}%`);
      shown = reached;
    });
    showProgress('');
    if (!quiet) note(`${rate}/s: ${step.passed} passed, ${step.limited} limited, ${step.failed} failed`);
    const strain = strainOf(step, steps);
    steps.push(step);
    if (strain !== null) break;
  }
  return steps;
}

export function define(command: Command): void {
  command
    .argument('<url>', 'an address of your own service', parseUrl)
    .option('--from <rate>', 'requests a second in the first step', wholeNumberIn(1, MOST_RATE), 10)
    .option('--to <rate>', 'the most requests a second to try', wholeNumberIn(1, MOST_RATE), 1000)
    .option('--step <duration>', 'how long each step lasts', parseDuration, '5s')
    .option('--timeout <duration>', 'when a request counts as failed', parseDuration, '5s')
    .option('--method <name>', 'the HTTP method', (text) => text.toUpperCase(), 'GET')
    .option('--header <header>', '"Name: value"; may be repeated', addHeader)
    .option('--body <text>', 'the body of each request');
  addExamples(addJson(command), [
    'loadtest http://127.0.0.1:3000/orders',
    'loadtest http://127.0.0.1:3000/search --from 200 --to 5000 --step 10s',
  ]);
  command.action(async (url: URL, options: Options) => {
    if (options.from > options.to)
      throw new Failure(`--from (${options.from}) must not be above --to (${options.to})`, EXIT.usage);
    const pool = new Pool(url.origin);
    const request = {
      path: url.pathname + url.search,
      method: options.method,
      headers: options.header,
      body: options.body,
    };
    const load = { pool, request, stepMs: toMs(options.step), timeoutMs: Math.ceil(toMs(options.timeout)) };
    const steps = await climb(load, ratesBetween(options.from, options.to), options.json ?? false);
    await pool.destroy();
    const finding = findKnee(steps);
    printResult(options, { steps, ...finding }, () => describe(steps, finding));
    if (finding.healthyRate === null && finding.strain === 'failing') process.exitCode = EXIT.failed;
  });
}
