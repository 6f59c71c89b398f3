import { MOST_MESSAGE_BYTES, type Report } from '@spillway/contract';

/** Even with every latency bucket in use, this many keys fit, so the usual report is not measured. */
const SURELY_FITS = 100;
const FRAMING_BYTES = 100;

/** Cuts a report into messages that are small enough: the server disconnects on a larger one. */
export function splitReport(report: Report): Report[] {
  const { keys } = report;
  if (keys.length <= SURELY_FITS) return [report];
  if (Buffer.byteLength(JSON.stringify(report)) + FRAMING_BYTES <= MOST_MESSAGE_BYTES) return [report];
  const half = keys.length >> 1;
  return [...splitReport({ ...report, keys: keys.slice(0, half) }), ...splitReport({ keys: keys.slice(half) })];
}
