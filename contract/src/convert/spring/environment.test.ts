import { describe, expect, it } from 'vitest';
import { decodeFile } from '../../files/source-file.js';
import { importRules } from '../import-rules.js';
import { matchesProfiles } from './profiles.js';

const timeout = (value: string) => `resilience4j.timelimiter.instances.a.timeoutDuration: ${value}\n`;
const [WINS, LOSES] = [timeout('2s'), timeout('30s')];
const active = (profiles: string) => `spring.profiles.active: ${profiles}\n`;

function read(files: [string, string | Buffer][], { isFromFolder = true, profile = undefined as any } = {}) {
  const sources = files.map(([name, text]) => ({ name, text: decodeFile(Buffer.from(text), name), isFromFolder }));
  const { definitions, notes } = importRules(sources, { service: 'shop', profile });
  return {
    rules: Object.fromEntries(definitions.rules.map(({ key, rule }) => [key, rule])),
    notes: notes.map(({ kind, file, message }) => `${kind} ${file}: ${message}`).join('\n'),
  };
}

describe("Spring's order", () => {
  it.each<Record<string, string>>([
    { 'application.yml': WINS, 'bootstrap.yml': active('prod') + LOSES, 'bootstrap-prod.yml': LOSES },
    { 'application.properties': WINS, 'application.yml': LOSES },
    { 'application.yml': WINS, 'application.yaml': LOSES },
    { 'config/application.yml': WINS, 'application.properties': LOSES },
    { 'application-prod.yml': WINS, 'config/application.yml': active('prod') + LOSES },
    { 'application.yml': active('prod,eu'), 'application-prod.yml': LOSES, 'application-eu.yml': WINS },
    { 'application.yml': active('[eu, prod]'), 'application-prod.yml': WINS, 'application-eu.yml': LOSES },
    { 'application.yml': active('${ENV:prod}') + LOSES, 'application-prod.yml': WINS },
    { 'application.yml': active('dev') + WINS, 'application.properties': active('prod'), 'application-dev.yml': LOSES },
    { 'application.yml': `spring.profiles.include: db\n${active('prod')}${LOSES}`, 'application-db.yml': WINS },
    {
      'application.yml': `spring.profiles.group.prod: [db]\n${active('prod')}`,
      'application-db.yml': WINS,
      'application-prod.yml': LOSES,
    },
    { 'application.yml': `spring.profiles.default: dev\n${LOSES}`, 'application-dev.yml': WINS },
    { 'application.yml': WINS, 'application-dev.yml': LOSES },
    { 'application.yml': WINS, 'application-dev.yml': `spring.config.activate.on-profile: '!prod'\n${LOSES}` },
    { 'application.yml': `${active('prod,eu')}${LOSES}---\nspring.config.activate.on-profile: prod & eu\n${WINS}` },
    { 'account.yml': WINS, 'application.yml': LOSES },
    { 'orders.yml': active('prod') + LOSES, 'orders-prod.yml': WINS },
    { 'shop.yml': WINS, 'account.yml': LOSES, 'users.yml': LOSES, 'application.yml': LOSES },
    { 'shop.yml': `spring.config.import: optional:classpath:limits.yml\n${LOSES}`, 'limits.yml': WINS },
    { 'application.yml': `spring.config.import: limits.yml\n---\n${WINS}`, 'limits.yml': LOSES },
    { 'src/main/resources/application.yml': WINS, 'src/test/resources/application.yml': LOSES },
    {
      'bootstrap.yml': LOSES,
      'application.yml': LOSES.replace('timeoutDuration', 'timeout-duration'),
      'application.properties': WINS,
    },
  ])('decides between files, however they are listed (%#)', (files) => {
    expect(read(Object.entries(files)).rules).toEqual({ a: { timeout: '2s' } });
    expect(read(Object.entries(files).reverse()).rules).toEqual({ a: { timeout: '2s' } });
  });

  it('leaves files that it does not rank in the order given, and names the value that lost', () => {
    const files = Object.entries({ 'shop.yml': LOSES, 'extra.yml': WINS });
    const { rules, notes } = read(files, { isFromFolder: false });
    expect(rules).toEqual({ a: { timeout: '2s' } });
    expect(notes).toContain('"2s" replaces "30s" of shop.yml:1');
  });

  it('names each file that it leaves out, and each import that it lacks', () => {
    const shop = `spring.config.import: 'configserver:'\n${WINS}`;
    const { notes } = read(Object.entries({ 'shop.yml': shop, 'shop-dev.yml': LOSES, 'users.yml': LOSES }));
    expect(notes).toMatch(/dropped shop-dev.yml: .*"dev" is not active/);
    expect(notes).toMatch(/inexact shop.yml: .*"configserver:"/);
    expect(notes).toMatch(/dropped users.yml: the file is for "users"/);
  });

  it('replaces a list whole', () => {
    const files = {
      'application.yml': 'degrade.rules: [{ key: a, owner: old }, { key: b }]',
      'application-prod.yml': 'degrade.rules: [{ key: c }]',
    };
    expect(read(Object.entries(files), { profile: 'prod' }).rules).toEqual({ c: { degrade: { steps: ['100%'] } } });
  });
});

it.each([
  ['prod', true],
  ['!prod', false],
  ['prod & dev', false],
  ['dev | eu', true],
  ['prod & !(dev | test)', true],
  ['!(prod & eu) | dev', false],
  ['prod & eu | dev', false],
  ['(prod', false],
])('judges the profiles %s', (expression, holds) => {
  expect(matchesProfiles(expression, new Set(['prod', 'eu']))).toBe(holds);
});

describe('a properties file', () => {
  const named = (name: string) => WINS.replace('.a.', `.${name}.`);

  it('is ISO 8859-1, and so is a message bundle beside it', () => {
    const files = {
      'application.properties': Buffer.from(`# délai\n${WINS}`, 'latin1'),
      'messages_es.properties': Buffer.from('saved=Operación hecha', 'latin1'),
    };
    expect(read(Object.entries(files))).toEqual({ rules: { a: { timeout: '2s' } }, notes: '' });
    expect(read([['a.properties', Buffer.from(named('café'), 'latin1')]]).rules).toHaveProperty('café');
  });

  it('may have a byte order mark, escapes, and comments in UTF-8', () => {
    const text = `\ufeff${named('\\u79ef\\u5206')}# 积分 … 超时\n`;
    expect(read([['a.properties', text]])).toEqual({ rules: { 积分: { timeout: '2s' } }, notes: '' });
  });

  it('is not taken for UTF-8, and says so where that may garble a rule', () => {
    const { rules, notes } = read([['a.properties', named('café')]]);
    expect(Object.keys(rules)).toEqual(['cafÃ©']);
    expect(notes).toContain('read as ISO 8859-1');
  });
});
