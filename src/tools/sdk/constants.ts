import { DEFAULT_INHERITED_ENV_VARS } from "@modelcontextprotocol/sdk/client/stdio.js";
import { LATEST_PROTOCOL_VERSION, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";

/** The revisions of MCP that begin with `initialize`. */
export const SESSION_VERSIONS: readonly string[] = SUPPORTED_PROTOCOL_VERSIONS;
export const LATEST_SESSION_VERSION: string = LATEST_PROTOCOL_VERSION;

/** The environment variables that clients commonly pass to a server on this platform. */
export const COMMON_VARIABLES: readonly string[] = DEFAULT_INHERITED_ENV_VARS;
