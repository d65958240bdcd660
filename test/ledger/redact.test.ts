import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { containsMask, createRedactor } from "../../src/redact/index.js";
import { fingerprint, redactor } from "./fixtures.js";

const SECRET = ["hunter", "2!x"].join("");
const filler = (length) => "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7".repeat(4).slice(0, length);
const shown = (value) => JSON.parse(JSON.stringify(redactor.mask(value)).replace(/\[redacted:[a-z-]+:\w+\]/g, "*"));
const seeded = { seed: 20, numRuns: 400 };

const TOKENS = [
  ["openai", ["sk", "proj", filler(48)].join("-")],
  ["anthropic", ["sk", "ant", "api03", filler(80)].join("-")],
  ["github", ["ghp", filler(36)].join("_")],
  ["github", ["github", "pat", filler(22), filler(59)].join("_")],
  ["aws", ["AK", "IA", filler(16).toUpperCase()].join("")],
  ["slack", ["xoxb", "1234567890", filler(24)].join("-")],
  ["stripe", ["sk", "live", filler(24)].join("_")],
  ["google", ["AI", "za", filler(35)].join("")],
  ["jwt", [`ey${"J"}${filler(20)}`, `ey${"J"}${filler(30)}`, filler(43)].join(".")],
  ["private-key", ["-----BEGIN RSA PRIVATE", `KEY-----\n${filler(64)}\n-----END RSA PRIVATE`, "KEY-----"].join(" ")],
  ["card", Array(4).fill("4242").join(" ")],
  ["card", ["3782", "822463", "10005"].join("")],
];

describe("what is masked", () => {
  test.for(TOKENS)("a token of the kind %s, in prose, as a key and in JSON text", ([kind, token]) => {
    expect(redactor.maskText(`see ${token}, then`)).toBe(
      `see [redacted:${kind}:${fingerprint(token).slice(0, 12)}], then`,
    );
    expect(shown({ [token]: true, text: JSON.stringify({ log: `line\n${token}` }) })).toEqual({
      "*": true,
      text: '{"log":"line\\n*"}',
    });
  });

  test("a sensitive name in any spelling, at any depth", () => {
    const names =
      "apiKey API-KEY x_api_key db_password PASSWORD2 clientSecret APIToken Set-Cookie pin secret_key_base" +
      " API_KEY_PROD passwordOld db_password_admin password_hash security_answer";
    for (const name of names.split(" ")) expect(shown([{ a: { [name]: "abc" } }])).toEqual([{ a: { [name]: "*" } }]);
    expect(shown({ credentials: { id: ["x", 1234], on: true, none: null }, cvv: 123 })).toEqual({
      credentials: { id: ["*", "*"], on: true, none: null },
      cvv: "*",
    });
    expect(shown({ name: "Authorization", value: "abc" })).toEqual({ name: "Authorization", value: "*" });
  });

  test.for([
    "export DB_PASSWORD=@ && run",
    'API_KEY = "@"\nPORT=80',
    "mysql --password=@ shop",
    "Server=db;Password=@;User=ada",
    "{ user: 'ada', password: '@' }",
    "GET /a?page=2&access_token=@&b=1#top",
    "Host: shop\r\nX-Api-Key: @\r\nAccept: */*",
    "curl -H 'Authorization: Basic @' shop",
    "Your API key: @",
    "postgres://ada:@@db:5432/shop",
    '{"a":{"password" :\n  "@","b":"c"}}',
    '{"secrets":{"a":["@"],"b":true},"c":"d"}',
    "url=https://shop/?token=@",
  ])("the value in %j, and its echo", (template) => {
    expect(shown([template.replace("@", SECRET), `got ${SECRET}`])).toEqual([template.replace("@", "*"), "got *"]);
  });

  test.for([
    "deploy --api-key § --now",
    "deploy --password '§' \\\n  --client-secret \\\n  § -v",
    'keytool -storepass "§"',
    "deploy --api-key   § --now; curl -u  bob:§ shop",
    '<input type="password" id="p" value="§">',
    "ALTER ROLE ada ENCRYPTED PASSWORD\n  '§'; alter role bob password $$§$$",
    "curl -u bob:§ shop; curl -su 'bob:§' shop; curl --user=bob:§ shop; curl -ubob:§ shop",
    "mysql -u root -p§ shop; sshpass -p § ssh -p 2222 db; docker login -u ada -p § hub; redis-cli -a §",
    "run(['deploy', '--token', '§', '-u', 'bob:§'])",
    "args:\n  - --password\n  - §\n  - --port",
    "db:\n  password: |\n    §\n\n    §\n  port: 5432",
    "- secret: >- # folded\r\n    §\r\n  port: 5432",
    "db:\n  password:\n    §\n  api_keys:\n  - '§'\n  port: 5432",
    "env:\n  - name: DB_PASSWORD\n    value: §\n  - name: PORT\n    value: 5432",
    '[{"name":"API_KEY","value":"§"}]',
    '<db><password>§</password><w:Password Type="text">§</w:Password><port>5432</port></db>',
    "<apiKey><![CDATA[§]]></apiKey>",
    '<add key="DbPassword" value="§"/><property name="password">§</property>',
    "<key>Password</key>\n<string>§</string>",
    "CREATE ROLE ada WITH LOGIN PASSWORD '§' VALID UNTIL 'infinity'",
    "alter user ada identified with sha256_password by '§'; CREATE USER ada IDENTIFIED BY §;",
    "SET PASSWORD FOR 'ada'@'%' = '§'; SELECT PASSWORD('§')",
    "define( 'DB_PASSWORD', '§' ); define('DB_HOST', 'localhost');",
    'request.setHeader("X-Api-Key", "§"); source.setPassword("§")',
    "machine shop login ada password §\nENV API_KEY §",
    'password: str = "§"\nsecret = """§"""',
    "postgres://u:§@h/db",
  ])("each value in %j and its echo, in JSON text too", (template) => {
    const secret = template.includes("://") ? `ab/${SECRET}` : SECRET;
    const [text, expected] = [template.replaceAll("§", secret), template.replaceAll("§", "*")];
    expect(shown([text, `got ${secret}`])).toEqual([expected, "got *"]);
    expect(JSON.parse(shown(JSON.stringify({ text })))).toEqual({ text: expected });
    // One that is too short for its echo to be looked for shows that each place is found by itself.
    if (!template.includes("ENV")) expect(shown(template.replaceAll("§", "x/9"))).toBe(expected);
  });

  test("a token in place of a URL's user", () => {
    expect(shown([`https://${filler(40)}@h/a.git`, "https://ada@h/a.git"])).toEqual([
      "https://*@h/a.git",
      "https://ada@h/a.git",
    ]);
  });

  test("a value in a list that the items before it name", () => {
    const commands = (secret) => [
      ["mysql", `-p${secret}`, "-p", "shop"],
      ["docker", "login", "-p", secret, "hub"],
    ];
    expect(shown(commands("abc"))).toEqual(commands("*"));
    const words = (secret) => ["--password", secret, "-u", `bob:${secret}`, "--port", "5432", "--token", "--force"];
    expect(shown([words("abc"), [["Authorization", "Basic abc"]]])).toEqual([words("*"), [["Authorization", "*"]]]);
  });

  test.for([
    ["docs/token=x/../../deploy.sh"],
    ["token=x/../../deploy.sh"],
    ["docs/password=x/deploy.sh"],
    ["docs\\secret=x\\..\\..\\deploy.sh"],
    ['docs/token="x y/../../deploy.sh'],
    ["ssh --private-key ~/.ssh/id_ed25519; PWD=/home/ada"],
    ["docs/token=deploy/../../deploy.sh", "docs/token=*/../../deploy.sh"],
    ["docs/Bearer a1b2c3d4/../../deploy.sh", "docs/Bearer */../../deploy.sh"],
    ["docs/a?token=a1b2c3d4/../../deploy.sh", "docs/a?token=*/../../deploy.sh"],
    ["AWS_SECRET_ACCESS_KEY=/a1b2/c3d4+e5", "AWS_SECRET_ACCESS_KEY=*"],
  ])("nothing of where the path %j leads", ([text, expected = text]) => {
    expect(shown(text)).toBe(expected);
  });

  test("a bearer token, a whole cookie line, and numbers", () => {
    expect(shown(`with Bearer ${filler(20)} sent`)).toBe("with Bearer * sent");
    expect(shown("Cookie: a=1; b=2\nVia: x")).toBe("Cookie: *\nVia: x");
    expect(shown({ pin: 204816, echo: 204816, paid: Number("4242".repeat(4)) })).toEqual({
      pin: "*",
      echo: "*",
      paid: "*",
    });
    expect(shown(JSON.stringify({ text: JSON.stringify({ pin: 2048 }) }))).toBe('{"text":"{\\"pin\\":\\"*\\"}"}');
  });

  test("credentials however they are encoded, and the user's own fields and patterns", () => {
    const credential = 'p@ss "w/rd"\\';
    const own = createRedactor({
      fingerprint,
      credentials: [credential, `Bearer ${SECRET}`, ""],
      fields: ["date_of_birth"],
      patterns: ["EMP-\\d+", "z*"],
    });
    const mask = own.maskText(credential);
    expect(own.mask([JSON.stringify(credential), encodeURIComponent(credential)])).toEqual([`"${mask}"`, mask]);
    for (const value of [SECRET, { patientDateOfBirth: "1990" }, "dateOfBirth=1990", "😀 EMP-12"]) {
      expect(containsMask(own.mask(value))).toBe(true);
    }
    expect(own.maskText("😀 EMP-12.")).toMatch(/^😀 \[redacted:pattern:\w+\]\.$/);
    expect(() => createRedactor({ fingerprint, patterns: ["(?<=a)b("] })).toThrow(/redact\.patterns is not valid/);
  });

  test("the echoes of thousands of secrets at once", () => {
    const secrets = Array.from({ length: 3000 }, (_, n) => fingerprint(`${n}`).slice(0, 6 + (n % 9)));
    const { echo } = shown({ users: secrets.map((password) => ({ password })), echo: secrets.join(" ") });
    expect(echo).toBe(secrets.map(() => "*").join(" "));
  });

  test("everything that the logger writes, which goes to stderr", () => {
    const script = `
      import { createLogger, createRedactor } from "./src/redact/index.ts";
      const log = createLogger(createRedactor({ fingerprint: () => "f", credentials: [process.env.GIVEN] }));
      log.debug("too quiet");
      log.child({ token: "abc" }).info({ err: new Error(process.env.GIVEN) }, "saw %s", process.env.GIVEN);`;
    const env = { ...process.env, PAWL_LOG: "info", GIVEN: SECRET };
    const args = ["--import", "tsx", "--input-type=module", "--eval", script];
    const { stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: "utf8" });
    expect(stdout).toBe("");
    expect(stderr).not.toContain(SECRET);
    expect(JSON.parse(stderr)).toMatchObject({ token: "[redacted:secret:f]", msg: "saw [redacted:credential:f]" });
  });
});

test("ordinary data stays readable, and comes back as the same object", () => {
  const value = {
    order: ["#W2378156", "403-1234567-1234567", "4242424242424241", "9780306406157000"],
    ids: [fingerprint("a"), "42424242-4242-4242-4242-424242424242", 1798201436958, "1798201436958123"],
    usage: { max_tokens: 5, input_tokens: 12345, total_tokens: "900", token_count: 4000, token_type: "Bearer" },
    cursors: { next_page_token: filler(30), nextToken: filler(30), progressToken: 1234 },
    flags: { password: true, has_secret: false, token: null, apiKey: "" },
    prompts: '{"ask":"Enter your password:","then":"and a token: "}',
    visits: { reset_password: 1 },
    near: { author: "Ada", bypass: "north", key: "colour", shipping: "fast", tokenizer: "bpe" },
    about: { password_changed_at: "2030-01-01", api_key_id: "k-100200", commit_hash: "abcdef12", is_admin: "yes" },
    prose: "Use bearer authentication for the task-management-and-planning-service at https://shop:8080/a@b.",
    code: 'interface A { password: string; } if (token === other) {"max_tokens": 500, "secret": false} auth::login',
  };
  expect(redactor.mask(value)).toBe(value);
  expect(containsMask(value)).toBe(false);
});

test.for(
  [
    "Pass the --password flag, or use --token to sign in. A password is required, and the token expires in 3600s.",
    "usage: deploy [--api-key API_KEY] [--password <password>] --token $TOKEN\n  --secret    Where to find it",
    "psql --no-password shop; docker login --password-stdin hub; llm --max-tokens 500 --token-file a.txt",
    "git push -u origin main:main; docker run -u 1000:1000 -p 80:80 app; date -u +%H:%M; mysql -p shop; mkdir -p a",
    "const token = await signIn(); secret = new Secret();\nPassword: must be at least 8 characters",
    "Unexpected token 'export'. The secret \"db-login\" was not found.",
    "properties:\n  password:\n    type: string\n  token:\n    description: Who it is\nscript: |\n  make",
    "if not token:\n    return\nprint('Your password ' + hint); getSecret('billing'); pick('password', 'email')",
    '<label for="password">Password</label><input name="password" type="password"><max_tokens>500</max_tokens>',
    "SELECT id, password FROM users WHERE name = 'ada'; she was identified by a neighbour; PRIMARY KEY (id)",
    "http://localhost:3000/@ada https://cdn:8443/npm/a@1.2 postgres://db:5432/shop?user=ada@example.com",
    ["username", "password", "email", "--verbose", "yes"],
    ["authorization", "content-type"],
  ].map((value) => [value]),
)("prose and code stay readable: %j", ([value]) => {
  expect(redactor.mask(value)).toBe(value);
});

test("a long list that stands in several places is masked in each by the names above it, with its echoes", () => {
  const users = Array.from({ length: 200 }, (_, n) => ({ note: `had pw-${199 - n}-x!`, password: `pw-${n}-x!` }));
  const words = Array(20).fill("ab");
  const masked = Array(200).fill({ note: "had *", password: "*" });
  expect(shown({ users, words, again: users, secrets: words })).toEqual({
    ...{ users: masked, words, again: masked },
    secrets: Array(20).fill("*"),
  });
});

test("deep values and awkward text are masked without overflowing", () => {
  const deep = JSON.parse(`${'{"a":['.repeat(30_000)}{"password":"x"}${"]}".repeat(30_000)}`);
  expect(containsMask(redactor.mask(deep))).toBe(true);
  const pieces = [
    "eyJ-",
    "a",
    " ",
    "\\",
    "=",
    "://a:",
    "token=",
    '"token":[',
    "4242 ",
    "[redacted:",
    "password: ",
    "Bearer ",
    ...["--token ", "-u a:", "<token>", "<token><![CDATA[", "token: |\n ", "PASSWORD '", "mysql ", "redis://a:"],
  ];
  for (const piece of pieces) {
    expect(redactor.maskText(`${piece.repeat(100_000 / piece.length)}\n${TOKENS[2][1]}`)).not.toContain(TOKENS[2][1]);
  }
});

describe("for any value", () => {
  const syntax = [
    "password",
    "token",
    "=",
    ": ",
    '"',
    "'",
    "\\",
    "\n",
    " ",
    "{",
    "[",
    "]",
    "&",
    ";",
    "?",
    "@",
    "://",
    "Bearer ",
    ...["--token", "-u", "a:", "<token>", "</", "|", "/", "../"],
  ];
  const fragment = fc.constantFrom(
    ...syntax,
    SECRET,
    "123456",
    "[redacted:secret:0a]",
    ...TOKENS.map(([, token]) => token),
  );
  const text = fc.array(fc.oneof(fragment, fragment, fc.string()), { maxLength: 12 }).map((parts) => parts.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(text, tie("value"), { maxKeys: 3 }),
    ),
  }));

  test("masking changes nothing in place, and masking again changes nothing at all", () => {
    fc.assert(
      fc.property(value, (original) => {
        const before = JSON.stringify(original);
        const masked = redactor.mask(original);
        expect(JSON.stringify(original)).toBe(before);
        expect(redactor.mask(masked)).toBe(masked);
      }),
      seeded,
    );
  });

  test("a named secret in JSON text is gone at any depth of escaping, and the text is still that JSON", () => {
    const secret = fc.string({ unit: "binary-ascii" }).map((tail) => `Zq9Zq9${tail}`);
    fc.assert(
      fc.property(secret, fc.integer({ min: 1, max: 4 }), (password, depth) => {
        let wrapped = { password, after: "kept" };
        for (let level = 0; level < depth; level++) wrapped = { text: JSON.stringify(wrapped) };
        let [masked, echo] = redactor.mask([wrapped, password]);
        for (let level = 0; level < depth; level++) masked = JSON.parse(masked.text);
        expect(masked).toEqual({ password: echo, after: "kept" });
        expect(echo).toMatch(/^\[redacted:secret:\w+\]$/);
      }),
      seeded,
    );
  });
});
