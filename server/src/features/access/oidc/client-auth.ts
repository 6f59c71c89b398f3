import * as client from 'openid-client';
import type { OidcSettings } from './oidc-settings.js';

/**
 * The library's own also escapes `-`, `_` and `.`, which every Google id and secret holds and Google does not decode.
 * Left as they are, they read the same to a provider that does decode.
 */
function basic(secret: string): client.ClientAuth {
  return (_server, { client_id: id }, _body, headers) => {
    headers.set('authorization', `Basic ${btoa([id, secret].map(encodeURIComponent).join(':'))}`);
  };
}

/** Basic is the default of the standard, and is used unless the provider lists its methods without it. */
export function clientAuthOf({ clientSecret, clientAuth }: OidcSettings): client.ClientAuth {
  if (clientSecret === undefined) return client.None();
  return (server, ...request) => {
    const methods = clientAuth ? [clientAuth] : server.token_endpoint_auth_methods_supported;
    const takesBasic = methods?.includes('client_secret_basic') ?? true;
    const authenticate = takesBasic ? basic(clientSecret) : client.ClientSecretPost(clientSecret);
    authenticate(server, ...request);
  };
}
