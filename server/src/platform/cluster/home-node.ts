import { hash } from 'node:crypto';

/**
 * Rendezvous hashing: all who know the same nodes choose the same one for a name. When a node comes or goes, only
 * that node's names move.
 */
export function homeNode(name: string, nodes: readonly string[]): string | undefined {
  const ranked = nodes.map((node) => ({ node, rank: hash('sha256', `${node}\n${name}`) }));
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1))[0]?.node;
}
