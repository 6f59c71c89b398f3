import type { FileIssue } from '../files/file-error.js';

/** Something that a conversion could not carry over exactly, or at all. */
export interface Note extends FileIssue {
  kind: 'inexact' | 'dropped';
  key?: string;
}
