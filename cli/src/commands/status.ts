import {
  describeKeyRefusal,
  type ApiCall,
  environmentsApi,
  type Instance,
  instancesApi,
  levelsApi,
} from '@spillway/contract';
import { quote, type ResponseOf, rulesApi, type RuleView, type ServiceSummary, suggest } from '@spillway/contract';
import type { Command } from 'commander';
import { Failure } from '../exit.js';
import { addExamples } from '../options.js';
import { addConnection, connect, type ConnectionOptions } from '../remote/connection.js';
import { parseName } from '../remote/values.js';
import { colour, printable, printResult, table } from '../terminal/output.js';
import { describeKey, describeAttribution } from '../terminal/state.js';

interface Options extends ConnectionOptions {
  service?: string;
  all?: boolean;
}

interface Status {
  env: string;
  levels: ResponseOf<typeof levelsApi.get>;
  services: ServiceSummary[];
  keys: RuleView[];
  instances: Instance[];
}

async function readStatus(call: ApiCall, { env, service, all }: Options): Promise<Status> {
  const [levels, services, keys, { instances }] = await Promise.all([
    call(levelsApi.get, { env }),
    call(environmentsApi.listServices, { env }),
    call(rulesApi.listAll, { env, query: { only: all ? undefined : 'abnormal' } }),
    call(instancesApi.listAll, { env }),
  ]);
  if (service === undefined) return { env, levels, services: services.items, keys: keys.items, instances };
  const names = services.items.map(({ name }) => name);
  // A mistyped name must not print "nothing is degraded".
  if (!names.includes(service)) {
    const near = suggest(service, names);
    throw new Failure(`${env} has no service ${quote(service)}${near ? `: did you mean ${near}?` : ''}`);
  }
  const isOwn = (item: { service: string }): boolean => item.service === service;
  return {
    env,
    levels: { ...levels, services: levels.services.filter(isOwn) },
    services: services.items.filter(({ name }) => name === service),
    keys: keys.items.filter(isOwn),
    instances: instances.filter(isOwn),
  };
}

function describeLevels({ env, levels }: Status): string[] {
  const { level, environment, services, freeze } = levels;
  return [
    `${colour.bold(printable(env))} is at level ${level}${environment ? ` ${describeAttribution(environment)}` : ''}`,
    ...services.map((each) => `${printable(each.service)} is at level ${each.level} ${describeAttribution(each)}`),
    ...(freeze ? [colour.yellow(`Automation is frozen ${describeAttribution(freeze)}`)] : []),
  ];
}

function describeServices({ services, instances }: Status): string[] {
  if (services.length === 0) return ['There is no service yet.'];
  const rows = services.map(({ name, revision, rules, applied, connected }) => {
    const fleet = connected === 0 ? 'none connected' : `${applied} of ${connected}`;
    const overHttp = instances.filter((each) => each.service === name && each.connected && each.transport === 'http');
    const note = overHttp.length > 0 ? ` (${overHttp.length} over HTTP)` : '';
    return [printable(name), String(rules), String(revision), (applied < connected ? colour.red(fleet) : fleet) + note];
  });
  return table(['service', 'rules', 'revision', 'applied on'], rows);
}

function troublesOf({ connected, status, revision, refusal, ...instance }: Instance): string[] {
  if (!connected) return [`disconnected at revision ${revision}`];
  const warnings = [...instance.refusedKeys.map(describeKeyRefusal), ...instance.warnings];
  if (refusal && status === 'refused') return [`refused revision ${refusal.revision}: ${refusal.reason}`, ...warnings];
  return status === 'applied' ? warnings : [`${status}, at revision ${revision}`, ...warnings];
}

function describeInstances({ instances }: Status): string[] {
  const rows = instances.flatMap((instance) =>
    troublesOf(instance).map((trouble) => [instance.service, instance.id, trouble].map(printable)),
  );
  return rows.length > 0 ? table(['service', 'instance', 'trouble'], rows) : [];
}

function describeKeys({ keys }: Status): string[] {
  if (keys.length === 0) return [colour.green('Nothing is degraded, pinned, forced or suspended.')];
  return keys.flatMap(({ service, key, state }) => describeKey(service, key, state));
}

export function define(command: Command): void {
  command.option('--service <name>', 'only this service', parseName).option('--all', 'list normal keys too');
  addExamples(addConnection(command), ['status', 'status --service checkout --all', 'status --env staging --json']);
  command.action(async (options: Options) => {
    const status = await readStatus(connect(options), options);
    printResult(options, status, () =>
      [describeLevels, describeKeys, describeServices, describeInstances]
        .map((describe) => describe(status))
        .filter((lines) => lines.length > 0)
        .flatMap((lines, at) => (at > 0 ? ['', ...lines] : lines)),
    );
  });
}
