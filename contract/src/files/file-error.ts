export interface Place {
  file?: string;
  line?: number;
}

export interface FileIssue extends Place {
  message: string;
}

const MOST_FAULTS = 50;

/** `file:line: message`, which editors and CI logs turn into a link. */
export function describeAt({ file, line, message }: FileIssue): string {
  const place = [file, line].filter((part) => part !== undefined).join(':');
  // A fault is one line, whatever the names that it quotes.
  return (place ? `${place}: ${message}` : message).replace(/[\r\n]+/g, ' ');
}

/** Input that cannot be read. Its message has one line for each fault. */
export class FileError extends Error {
  override readonly name = 'FileError';
  readonly faults: FileIssue[];

  constructor(faults: readonly FileIssue[]) {
    const shown = faults.slice(0, MOST_FAULTS);
    const more = faults.length > shown.length ? [`and ${faults.length - shown.length} more`] : [];
    super([...shown.map(describeAt), ...more].join('\n'));
    this.faults = shown;
  }
}

export function refuse({ file, line }: Place, message: string): never {
  throw new FileError([{ file, line, message }]);
}
