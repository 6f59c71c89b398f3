// What must be known of JSON text before it is parsed: parsing rounds numbers, and can take 20 times the text's memory.
import { isRounded } from './numbers.js';

export interface JsonMeasure {
  /** Names and values. */
  values: number;
  /** Different names. */
  names: number;
  nesting: number;
  /** The fields of its widest object. */
  fields: number;
  /** Each number that parsing would round. */
  rounded: { at: number; written: string }[];
}

const isBlank = (sign: string): boolean => sign <= ' ';
const endsWord = (sign: string): boolean => isBlank(sign) || sign === ',' || sign === ']' || sign === '}';
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i;

/** One pass, which stops once it has passed `mostValues`. It leaves broken syntax for the parser to name. */
export function measureJson(text: string, mostValues = Infinity): JsonMeasure {
  const measure: JsonMeasure = { values: 0, names: 0, nesting: 0, fields: 0, rounded: [] };
  const outerFields: number[] = [];
  const names = new Set<string>();
  let [fields, textStart, textEnd] = [0, 0, 0];
  for (let at = 0; at < text.length && measure.values <= mostValues; at++) {
    const sign = text.charAt(at);
    if (sign === ',' || isBlank(sign)) continue;
    if (sign === ':') {
      measure.fields = Math.max(measure.fields, ++fields);
      measure.names = names.add(text.slice(textStart, textEnd)).size;
      textStart = textEnd;
      continue;
    }
    if (sign === ']' || sign === '}') {
      fields = outerFields.pop() ?? 0;
      continue;
    }
    measure.values++;
    if (sign === '[' || sign === '{') {
      measure.nesting = Math.max(measure.nesting, outerFields.push(fields));
      fields = 0;
    } else if (sign === '"') {
      for (textStart = ++at; at < text.length && text[at] !== '"'; at++) if (text[at] === '\\') at++;
      textEnd = at;
    } else {
      const start = at;
      while (!endsWord(text.charAt(at + 1))) at++;
      const written = text.slice(start, at + 1);
      if (isRounded(written) && JSON_NUMBER.test(written)) measure.rounded.push({ at: start, written });
    }
  }
  return measure;
}

/** For a caller's attributes, which are compared as text: a 64-bit id keeps its digits by becoming a string. */
export function quoteLongIntegers(text: string): string {
  if (!/\d{16}/.test(text)) return text;
  let quoted = '';
  let copied = 0;
  for (const { at, written } of measureJson(text).rounded) {
    quoted += `${text.slice(copied, at)}"${written}"`;
    copied = at + written.length;
  }
  return quoted + text.slice(copied);
}
