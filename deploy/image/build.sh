# Builds a copy of the repository, and leaves it with the lock file's production packages: those that were tested.
set -e
npm ci --include=dev --ignore-scripts --no-audit --no-fund
npm run build
npm prune --omit=dev --ignore-scripts --no-audit --no-fund
