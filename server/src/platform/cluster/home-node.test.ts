import { expect, it } from 'vitest';
import { homeNode } from './home-node.js';

const names = Array.from({ length: 900 }, (_, at) => `pod-${at}`);
const homes = (...nodes) => names.map((name) => homeNode(name, nodes));

it('spreads names evenly, whatever the order of the nodes', () => {
  expect(homes('a', 'b', 'c')).toEqual(homes('c', 'a', 'b'));
  for (const node of 'abc') expect(homes('a', 'b', 'c').filter((home) => home === node).length).toBeGreaterThan(250);
});

it('moves only the names of a node that goes', () => {
  const after = homes('a', 'b');
  expect(homes('a', 'b', 'c').filter((home, at) => home !== 'c' && home !== after[at])).toEqual([]);
});
