import { foldWord } from '../../values/fields.js';
import { nameOf, type Setting } from './settings.js';

const PLACEHOLDER = /\$\{([^${}:]+)(?::([^${}]*))?\}/g;
const MOST_DEPTH = 8;
const LONGEST_VALUE = 2000;

/** Fills in `${NAME:default}` from the settings, of which the last of a name counts. */
export class Placeholders {
  private readonly values: Map<string, string>;

  constructor(settings: readonly Setting[]) {
    this.values = new Map(settings.map(({ path, text }) => [nameOf(path), text]));
  }

  resolve(typed: string, onDefault?: (placeholder: string, name: string) => void): string {
    let text = typed;
    let room = LONGEST_VALUE;
    for (let depth = 0; depth < MOST_DEPTH; depth++) {
      text = text.replace(PLACEHOLDER, (whole, name: string, fallback: string | undefined) => {
        const value = this.values.get(foldWord(name));
        // Placeholders can multiply each other as aliases do.
        if ((room -= value?.length ?? 0) < 0) return whole;
        if (value === undefined && fallback !== undefined) onDefault?.(whole, name);
        return value ?? fallback ?? whole;
      });
    }
    return text.trim();
  }
}
