export { demoSignInLink, resetLinkFromDatabase } from './features/access/people/console-links.js';
export { Checked, Serve, type Answer, type Call } from './platform/http/serve.js';
export { serve } from './serve.js';
export { startServer, type RunningServer } from './start.js';
export { backUpDatabase, restoreDatabase } from './features/operations/direct.js';
export { verifyBackup } from './features/operations/backup-file.js';
export { PlatformModule } from './platform/platform.module.js';
