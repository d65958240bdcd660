export { ResourcePattern } from "./pattern.js";
export { fillTemplate, fitsTemplate, variablesOf } from "./template.js";
