// Exits 0 if the container's server or sidecar is ready. It is not told which of them runs, so it asks both ports.
const chosen = process.env.SPILLWAY_PORT?.trim();
const ports = chosen ? [chosen] : [7070, 7071];

const answers = await Promise.allSettled(ports.map((port) => fetch(`http://127.0.0.1:${port}/readyz`)));
process.exit(answers.some(({ value }) => value?.ok) ? 0 : 1);
