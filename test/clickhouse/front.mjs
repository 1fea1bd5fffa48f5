// ClickHouse's engine behind the part of its HTTP interface that the explorer uses. chdb is the real engine, but has no listener.
// Usage: node front.mjs DIRECTORY PORT. It prints its address, and ends with its standard input.
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';

const require = createRequire(import.meta.url);
const { Session } = require('chdb');
// The package's own binding would escape the parameters. Those of a request are escaped already, and must reach the engine as they are.
const engine = require(join(dirname(require.resolve('chdb')), 'dist/loader.js')).loadNative();
const session = new Session(process.argv[2]);

const credentials = `Basic ${Buffer.from('default:p@ss word').toString('base64')}`;
// These belong to the HTTP interface, or could not be taken back in the one session that all requests share.
const notSettings = new Set(['query', 'wait_end_of_query', 'readonly']);
const maxFieldSize = 128 * 1024;

let applied = new Map();

// Gives the session these settings and no others. Most requests have those of the one before, and so cost no statement.
function apply(settings) {
  const changes = [...new Set([...applied.keys(), ...settings.keys()])].filter((name) => applied.get(name) !== settings.get(name));
  if (changes.length) session.query(`SET ${changes.map((name) => `${name} = ${settings.get(name) ?? 'DEFAULT'}`).join(', ')}`);
  applied = settings;
}

async function answer(request) {
  if (request.headers.authorization !== credentials) {
    throw new Error('Code: 516. DB::Exception: default: Authentication failed. (AUTHENTICATION_FAILED)');
  }
  const url = new URL(request.url, 'http://localhost');
  const body = await buffer(request);
  const parameters = {};
  let sql = `${url.searchParams.get('query') ?? ''}\n${body}`;
  if (request.headers['content-type']?.startsWith('multipart/form-data')) {
    for (const [name, value] of await new Response(body, { headers: request.headers }).formData()) {
      if (Buffer.byteLength(value) > maxFieldSize) throw new Error('Poco::Exception. Code: 1000, HTML Form Exception: Field value too long. (POCO_EXCEPTION)');
      if (name === 'query') sql = value;
      else parameters[name.replace(/^param_/, '')] = value;
    }
  }
  apply(new Map([...url.searchParams].filter(([name]) => !notSettings.has(name))));
  return engine.QueryWithParamsConnection(session.connection, sql, 'TabSeparated', parameters);
}

const server = createServer((request, response) => answer(request).then(
  (result) => response.end(result),
  (error) => {
    console.error(error.message.slice(0, 2000));
    response.writeHead(500).end(error.message);
  },
));
server.keepAliveTimeout = 0;
server.listen(Number(process.argv[3]), '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.resume().on('end', () => {
  session.close();
  process.exit();
});
