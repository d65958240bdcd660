/** Whether nobody on the network can read or change what goes to this URL: it is HTTPS, or HTTP on loopback. */
export function isSecureUrl(text: string): boolean {
  const { protocol, hostname = "" } = URL.parse(text) ?? {};
  return protocol === "https:" || (protocol === "http:" && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
}

export const USUAL_PORT = 7295;
export const USUAL_DAEMON_URL = `http://127.0.0.1:${USUAL_PORT}`;

export function withoutSlash(url: string): string {
  return url.replace(/\/+$/, "");
}
