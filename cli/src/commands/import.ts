import { describeWrongWord, matchWord } from '@spillway/contract';
import { IMPORT_FORMATS, type ImportFormat, type ImportOptions, importRules } from '@spillway/contract/convert';
import { writeRuleFile } from '@spillway/contract/rule-file';
import { type Command, InvalidArgumentError } from 'commander';
import { Failure } from '../exit.js';
import { readSources } from '../files/sources.js';
import { addExamples, addJson, type JsonOption } from '../options.js';
import { serviceOption } from '../remote/values.js';
import { printNotes } from '../terminal/notes.js';
import { countOf, note, print } from '../terminal/output.js';

function parseFormat(text: string): ImportFormat {
  const format = matchWord(text, IMPORT_FORMATS);
  if (format === undefined) throw new InvalidArgumentError(describeWrongWord(text, IMPORT_FORMATS));
  return format;
}

export function define(command: Command): void {
  command
    .argument('<path...>', "the other tool's files or folders; - reads standard input")
    .addOption(serviceOption().makeOptionMandatory())
    .option('--from <format>', `${IMPORT_FORMATS.join(', ')} (default: whatever the files hold)`, parseFormat)
    .option('--profile <names>', 'Spring profiles to take as active')
    .option('--strict', 'fail if anything is dropped');
  addExamples(addJson(command), [
    'import flow-rules.json degrade-rules.json --service payment > payment.yaml',
    'import application.yml --service payment --profile prod | spillway diff -',
  ]);
  command.action(async (paths: string[], options: ImportOptions & JsonOption & { strict?: boolean }) => {
    const sources = await readSources(paths, /\.(ya?ml|json|properties)$/i);
    const { formats, definitions, notes } = importRules(sources, options);
    const dropped = notes.filter(({ kind }) => kind === 'dropped').length;
    printNotes(notes);
    if (options.strict && dropped > 0) throw new Failure(`${dropped} dropped, and --strict is given`);
    const tally = `${notes.length - dropped} inexact, ${dropped} dropped`;
    note(`Read ${countOf(definitions.rules.length, 'rule')} from ${formats.join(' and ')}; ${tally}`);
    print(writeRuleFile([definitions], options.json ? 'json' : 'yaml'));
  });
}
