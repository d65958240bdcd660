export { type Notify, PROMPTS_CHANGED, RESOURCES_CHANGED } from "./announcer.js";
export { relayedCapabilities } from "./capabilities.js";
export { RelayedClient } from "./client.js";
export { LISTEN, type Listening, listen } from "./listen.js";
export { RELAYED_METHODS, type RelayedMethod, subscribeAll } from "./methods.js";
