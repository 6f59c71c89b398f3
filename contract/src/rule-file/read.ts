import * as z from 'zod';
import { type ServiceDefinitions, settingDetails } from '../api/rule-files.js';
import { readDocuments } from '../files/documents.js';
import { FileError, type FileIssue, type Place, refuse } from '../files/file-error.js';
import type { SourceFile } from '../files/source-file.js';
import { type Document, type Field, fieldOf, isBlank, lineAt, toValue, type Tree } from '../files/tree.js';
import { ruleSchema } from '../rule/rule-schema.js';
import { BOUNDS } from '../values/bounds.js';
import { check, faultAt } from '../values/check.js';
import { describeWrongWord, jsonValue, keyName, matchWord, plainName, section } from '../values/fields.js';
import { jsonBytes } from '../values/json.js';
import { quote } from '../values/suggest.js';
import { checkRetyping } from './retype.js';

const PARTS = ['service', 'rules', 'settings', 'settingDetails'] as const;
type KeyedPart = Exclude<(typeof PARTS)[number], 'service'>;

const detailsSchema = section(settingDetails);
const bareRuleSchema = z.preprocess((rule) => rule ?? {}, ruleSchema);

interface Entry extends Field {
  file: string;
}

/** One service's entries by key, from however many files name it. */
type Gathered = Record<KeyedPart, Map<string, Entry>> & { place: Place };

/** Collects every fault rather than stopping at the first, so that one run shows all there is to fix. */
class RuleFileReader {
  readonly faults: FileIssue[] = [];
  readonly services = new Map<string, Gathered>();

  gather({ file, tree }: Document): void {
    const place = { file, line: tree.line };
    const named = fieldOf(tree, 'service');
    if (tree.kind !== 'section' || named?.tree.kind !== 'scalar' || isBlank(named.tree)) {
      const message = "a rule file needs service: NAME at its top level; another tool's file needs spillway import";
      this.faults.push({ ...place, message });
      return;
    }
    const service = this.name(plainName, named.tree.text, { file, line: named.line }, 'service');
    if (service === undefined) return;
    const gathered = this.services.get(service) ?? {
      place,
      rules: new Map(),
      settings: new Map(),
      settingDetails: new Map(),
    };
    this.services.set(service, gathered);
    // Editors read $schema, and x- fields give YAML anchors a home.
    for (const field of tree.fields.filter(({ name }) => !/^(\$schema$|x-)/.test(name))) {
      const part = matchWord(field.name, PARTS);
      const fault = (message: string): number => this.faults.push({ file, line: field.line, message });
      if (part === undefined) fault(`the field ${describeWrongWord(field.name, PARTS)}`);
      else if (part !== 'service') this.gatherPart(gathered[part], part, { ...field, file });
      else if (field !== named) fault('service is given twice: put a line of --- between two services');
    }
  }

  definitionsOf(service: string, { place, rules, settings, settingDetails: details }: Gathered): ServiceDefinitions {
    for (const [key, { file, line }] of details) {
      if (!settings.has(key))
        this.faults.push({ file, line, message: `settings has no ${quote(key)} for these details` });
    }
    if (rules.size > BOUNDS.rulesPerService || settings.size > BOUNDS.settingsPerService) {
      const most = `${BOUNDS.rulesPerService} rules and ${BOUNDS.settingsPerService} settings`;
      refuse(
        place,
        `${service} has ${rules.size} rules and ${settings.size} settings; a service holds at most ${most}`,
      );
    }
    const definitions = {
      service,
      rules: [...rules].map(([key, entry]) => ({ key, rule: this.value(bareRuleSchema, 'rules', entry) ?? {} })),
      settings: [...settings].map(([key, entry]) => {
        const described = details.get(key);
        const value = this.value(jsonValue, 'settings', entry) ?? null;
        return { key, value, ...(described && this.value(detailsSchema, 'settingDetails', described)) };
      }),
    };
    if (jsonBytes(definitions) > BOUNDS.serviceBytes) {
      refuse(place, `${service} is over the ${BOUNDS.serviceBytes / 1024 / 1024} MB that a service may hold`);
    }
    return definitions;
  }

  private gatherPart(entries: Map<string, Entry>, part: KeyedPart, { file, line, tree }: Entry): void {
    if (isBlank(tree)) return;
    if (tree.kind !== 'section') {
      this.faults.push({ file, line, message: `${part} must have one "KEY:" for each entry, with no dash before it` });
      return;
    }
    for (const field of tree.fields) {
      const place = { file, line: field.line };
      const key = this.name(keyName, field.name, place, `the key ${quote(field.name)}`);
      if (key === undefined) continue;
      const first = entries.get(key);
      if (!first) entries.set(key, { ...field, file });
      else
        this.faults.push({
          ...place,
          message: `${quote(key)} is already given at ${first.file}:${first.line}: keep one`,
        });
    }
  }

  private name(schema: z.ZodType<string>, text: string, place: Place, subject: string): string | undefined {
    const checked = check(schema, text);
    if (checked.ok) return checked.value;
    this.faults.push(...checked.faults.map(({ message }) => ({ ...place, message: `${subject} ${message}` })));
    return undefined;
  }

  private value<Value>(
    schema: z.ZodType<Value>,
    part: KeyedPart,
    { file, name, line, tree }: Entry,
  ): Value | undefined {
    const checked = checkRetyping(schema, toValue(tree, file));
    if (checked.ok) return checked.value;
    for (const { path, message } of checked.faults) {
      const { field } = faultAt([part, name, ...path], message);
      this.faults.push({ file, line: lineAt(tree, path, line), message: `${field}: ${message}` });
    }
    return undefined;
  }
}

/** JSON has no `---`, so several services come as a list. */
export const serviceTreesOf = (tree: Tree): Tree[] => (tree.kind === 'list' ? tree.items : [tree]);

export function readRuleDocuments(documents: readonly Document[]): ServiceDefinitions[] {
  const reader = new RuleFileReader();
  for (const { file, tree } of documents) for (const each of serviceTreesOf(tree)) reader.gather({ file, tree: each });
  const services = [...reader.services].map(([service, gathered]) => reader.definitionsOf(service, gathered));
  const byPlace = (a: FileIssue, b: FileIssue): number =>
    (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0);
  if (reader.faults.length > 0) throw new FileError(reader.faults.sort(byPlace));
  return services;
}

/** The services that these files define. Several files may share a service, but not a key. */
export function readRuleFiles(files: readonly SourceFile[]): ServiceDefinitions[] {
  const documents = readDocuments(files).filter(({ tree }) => serviceTreesOf(tree).length > 0);
  // A file emptied by a failed redirect must not be read as "no rules" under --prune.
  const filled = new Set(documents.map(({ file }) => file));
  const empty = files.find(({ name }) => !filled.has(name));
  if (empty) refuse({ file: empty.name }, 'the file is empty: a rule file starts with service: NAME');
  return readRuleDocuments(documents);
}
