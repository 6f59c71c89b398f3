const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** Whether a result is what a conformance case expects. */
export function matches(actual, expected): boolean {
  if (Array.isArray(expected)) {
    return (
      Array.isArray(actual) &&
      actual.length === expected.length &&
      expected.every((each, at) => matches(actual[at], each))
    );
  }
  if (!isObject(expected)) return actual === expected;
  if ('$absent' in expected) return actual === undefined;
  if ('$min' in expected || '$max' in expected) {
    return (
      typeof actual === 'number' && actual >= (expected.$min ?? -Infinity) && actual <= (expected.$max ?? Infinity)
    );
  }
  if ('$only' in expected) {
    return matches(actual, expected.$only) && Object.keys(actual).every((field) => field in expected.$only);
  }
  return isObject(actual) && Object.entries(expected).every(([field, value]) => matches(actual[field], value));
}
