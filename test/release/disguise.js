// Loaded before the release while fixtures are made, so that they name no machine or user, and lie in the past.
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";

const { now } = Date;
Date.now = () => now() - Number(process.env.DISGUISE_SHIFT_MS);
os.hostname = () => "release";
os.userInfo = () => ({ username: "release" });
syncBuiltinESMExports();
