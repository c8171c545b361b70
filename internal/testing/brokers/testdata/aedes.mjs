// An aedes broker with its defaults, as Node-RED runs it. The arguments are the folder it is installed in and the port.
import { createServer } from 'node:net'
import { pathToFileURL } from 'node:url'

const [folder, port] = process.argv.slice(2)
const { Aedes } = await import(pathToFileURL(`${folder}/node_modules/aedes/aedes.js`))
const broker = await Aedes.createBroker()
createServer(broker.handle).listen(Number(port), '127.0.0.1')
