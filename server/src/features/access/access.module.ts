import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { PlatformModule } from '../../platform/platform.module.js';
import { EnvironmentsModule } from '../environments/environments.module.js';
import { LiveModule } from '../live/live.module.js';
import { AccessSettings } from './access-settings.js';
import { AccessWriter } from './access-writer.js';
import { AccessGuard } from './access.guard.js';
import { Authenticator } from './authenticator.js';
import { Roster } from './credentials/roster.js';
import { TokenUse } from './credentials/token-use.js';
import { OidcProvider } from './oidc/oidc-provider.js';
import { PeopleController } from './people/people.controller.js';
import { AccountController } from './sessions/account.controller.js';
import { GuessLimit } from './sessions/guess-limit.js';
import { Lifetimes } from './sessions/lifetimes.js';
import { Sessions } from './sessions/sessions.js';
import { SignInController } from './sessions/sign-in.controller.js';
import { TokensController } from './tokens/tokens.controller.js';

@Module({
  imports: [EnvironmentsModule, LiveModule, PlatformModule],
  controllers: [SignInController, AccountController, PeopleController, TokensController],
  providers: [
    AccessSettings,
    AccessWriter,
    Authenticator,
    GuessLimit,
    Lifetimes,
    OidcProvider,
    Roster,
    Sessions,
    TokenUse,
    { provide: APP_GUARD, useClass: AccessGuard },
  ],
  exports: [Authenticator],
})
export class AccessModule {}
