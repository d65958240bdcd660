// The second SDK, since only it checks the issuer (RFC 9207) and refuses a token endpoint without TLS.
import {
  type AuthorizationServerMetadata,
  assertSecureTokenEndpoint,
  ClientCredentialsProvider,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  exchangeAuthorization,
  fetchToken,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
  registerClient,
  startAuthorization,
} from "@modelcontextprotocol/client";
import type { JsonObject } from "../../common/json.js";
import { type Authority, GrantRefusal, OAUTH_REQUEST_MS, type OAuthClient, type Tokens } from "../oauth/types.js";

const LASTING_REFUSALS = ["invalid_grant", "invalid_client", "unauthorized_client"];

async function fetchFn(url: string | URL, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, signal: AbortSignal.timeout(OAUTH_REQUEST_MS) }).catch((error: Error) => {
    const cause = (error.cause ?? error) as NodeJS.ErrnoException;
    throw new TypeError(`The connection to ${new URL(url).host} failed (${cause.message || cause.code}).`);
  });
}

/** Finds the authorization server of an MCP server, and the scopes that the MCP server advertises. */
export async function discover(serverUrl: string, metadataUrl?: string): Promise<Authority & { scopes: string[] }> {
  const resourceMetadataUrl = metadataUrl === undefined ? undefined : new URL(metadataUrl, serverUrl);
  const found = await discoverOAuthServerInfo(serverUrl, { resourceMetadataUrl, fetchFn });
  const { resource, scopes_supported: scopes = [] } = found.resourceMetadata ?? {};
  // Or a server could collect a token that is good at another.
  if (resource && !checkResourceAllowed({ requestedResource: serverUrl, configuredResource: resource })) {
    throw new Error(`It asks for a token for ${resource}, which is not its own address.`);
  }
  const metadata = found.authorizationServerMetadata;
  if (!metadata) throw new Error('It names no authorization server that describes itself. Give it a key in "headers".');
  return { issuer: metadata.issuer, metadata: metadata as JsonObject, resource, scopes };
}

/** Undefined when the authorization server takes only clients that were registered by hand. */
export async function register(
  authority: Authority,
  { redirectUrl, scope }: { redirectUrl: string; scope?: string },
): Promise<OAuthClient | undefined> {
  const metadata = metadataOf(authority);
  if (!metadata.registration_endpoint) return undefined;
  const offers = (list: string[] | undefined, item: string) => list?.includes(item) ?? true;
  const clientMetadata = {
    client_name: "Pawl",
    application_type: "native",
    redirect_uris: [redirectUrl],
    response_types: ["code"],
    grant_types: [
      "authorization_code",
      ...(offers(metadata.grant_types_supported, "refresh_token") ? ["refresh_token"] : []),
    ],
    ...(offers(metadata.token_endpoint_auth_methods_supported, "none") && { token_endpoint_auth_method: "none" }),
  };
  const client = await registerClient(authority.issuer, { metadata, clientMetadata, scope, fetchFn });
  return { id: client.client_id, secret: client.client_secret, authMethod: client.token_endpoint_auth_method };
}

/** The page on which the user agrees, and the function that trades the code from that page for tokens. */
export async function beginAuthorization(
  authority: Authority,
  client: OAuthClient,
  request: { redirectUrl: string; state: string; scope?: string },
): Promise<{ url: string; redeem(code: string, iss: string | undefined): Promise<Tokens> }> {
  const { issuer } = authority;
  const common = optionsFor(authority, client);
  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, { ...common, ...request });
  // The system opens this address, and would open a file or a program just as well.
  if (!/^https?:$/.test(authorizationUrl.protocol)) throw new Error("Its sign-in page is not a web address.");
  assertSecureTokenEndpoint(common.metadata.token_endpoint);
  const proof = { ...common, codeVerifier, redirectUri: request.redirectUrl };
  return {
    url: authorizationUrl.href,
    redeem: (authorizationCode, iss) => tokensFrom(exchangeAuthorization(issuer, { ...proof, authorizationCode, iss })),
  };
}

export function refresh(authority: Authority, client: OAuthClient, refreshToken: string): Promise<Tokens> {
  return tokensFrom(refreshAuthorization(authority.issuer, { ...optionsFor(authority, client), refreshToken }));
}

export function grantToClient(authority: Authority, client: OAuthClient, scope: string | undefined): Promise<Tokens> {
  const { issuer } = authority;
  const credentials = { clientId: client.id, clientSecret: client.secret ?? "", expectedIssuer: issuer };
  const provider = new ClientCredentialsProvider(credentials);
  return tokensFrom(fetchToken(provider, issuer, { ...optionsFor(authority, client), scope }));
}

function metadataOf({ metadata }: Authority): AuthorizationServerMetadata {
  return metadata as AuthorizationServerMetadata;
}

function optionsFor(authority: Authority, { id, secret, authMethod }: OAuthClient) {
  const clientInformation = { client_id: id, client_secret: secret, token_endpoint_auth_method: authMethod };
  return { metadata: metadataOf(authority), resource: authority.resource, clientInformation, fetchFn };
}

async function tokensFrom(response: Promise<OAuthTokens>): Promise<Tokens> {
  try {
    const { access_token: access, refresh_token: refresh, expires_in: seconds } = await response;
    return { access, refresh, lifetimeMs: seconds ? seconds * 1000 : undefined };
  } catch (error) {
    if (!(error instanceof OAuthError)) throw error;
    const message = `The authorization server answered ${error.code} (${error.message.slice(0, 300)}).`;
    throw LASTING_REFUSALS.includes(error.code) ? new GrantRefusal(message) : new Error(message);
  }
}
