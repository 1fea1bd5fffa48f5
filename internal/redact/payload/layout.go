package payload

import (
	"bytes"
	"regexp"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// Layout is what MCP or AgentCat say about the structure of a value.
type Layout uint8

// The layouts of whole payloads, and those of their parts.
const (
	// Free is any JSON.
	Free Layout = iota
	// Data is any JSON, in which a long base64 string is taken for a file.
	Data
	// Result is the result of an MCP request.
	// See https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool-result.
	Result
	// ServerInfo is the body of a server-info post.
	ServerInfo
	// OwnTools is a list of objects, each with a tool's definition as its member "tool".
	OwnTools

	contentBlock // or a list of them
	blockText
	promptMessage    // or a list of them
	resourceContents // or a list of them
	features
	feature // a tool, prompt or resource, or a list of them
	schemaPart
)

// minBase64 is the length from which AgentCat's SDKs take base64 for a file.
const minBase64 = 10240

// The words of AgentCat's SDKs for content that they leave out.
const (
	noticeEnding   = " redacted - not supported by AgentCat]"
	imageNotice    = "[image content" + noticeEnding
	audioNotice    = "[audio content" + noticeEnding
	resourceNotice = "[binary resource content" + noticeEnding
)

// typeName is a block's type that is safe to quote.
var typeName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,31}$`)

func isBase64(text []byte) bool {
	if len(text) < minBase64 {
		return false
	}
	return text[0] != '=' && len(bytes.TrimLeft(bytes.TrimRight(text, "="), base64Chars)) == 0
}

const base64Chars = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/\n\r"

// isNotice reports whether text is one that we put in, which a pattern must not take apart.
func isNotice(text []byte) bool {
	switch string(text) {
	case imageNotice, audioNotice, resourceNotice, cutObject, cutArray, cutItems:
		return true
	}
	return scan.IsMask(text)
}

// item returns the layout of the items of an array.
func (l Layout) item() Layout {
	if l == Result || l == ServerInfo {
		return Free
	}
	return l
}

// nested returns the layout of the JSON that a string holds.
func (l Layout) nested() Layout {
	if l == Data || l == blockText {
		return Data
	}
	return Free
}

// block is what the members of a content block say about it.
type block struct {
	// kind is the type. Of several, one that is not kept counts.
	kind    string
	hasBlob bool
}

func keptBlock(kind string) bool {
	return kind == "text" || kind == "resource_link" || kind == "resource"
}

// memberValue reads the value of key, in an object whose layout may give it a meaning.
func (r *Redactor) memberValue(doc *document, at position, key []byte, b *block) (span, error) {
	child := position{set: at.set, schema: string(key) == "properties"}
	switch at.layout {
	case Data:
		child.layout = Data
	case Result:
		child.layout = resultMember(key, doc.Peek() == '[')
	case promptMessage:
		if string(key) == "content" {
			child.layout = contentBlock
		}
	case contentBlock:
		return r.blockMember(doc, child, key, b)
	case resourceContents:
		if string(key) == "blob" && doc.Peek() == '"' {
			s, err := doc.next()
			if err == nil && !isNotice(unquote(doc.at(s))) {
				r.replace(s, `"`+resourceNotice+`"`, scan.Binary)
			}
			return s, err
		}
		child.layout = blockText
	case ServerInfo, OwnTools, features, feature, schemaPart:
		child = serverInfoMember(at.layout, key, child, doc.Peek() == '"')
	}
	return r.value(doc, child)
}

func resultMember(key []byte, isArray bool) Layout {
	switch name := string(key); {
	case name == "structuredContent", name == "structured_content":
		return Data
	case name == "content" && isArray:
		return contentBlock
	case name == "messages" && isArray:
		return promptMessage
	case name == "contents" && isArray:
		return resourceContents
	}
	return Free
}

func serverInfoMember(parent Layout, key []byte, child position, isString bool) position {
	switch name := string(key); {
	case parent == ServerInfo && name == "project_id" && isString:
		child.set = 0
	case isString && (parent == feature && name == "name" || parent == ServerInfo && (name == "server_name" || name == "server_version")):
		child.set = scan.SecretsOnly
	case parent == ServerInfo && name == "features":
		child.layout = features
	case parent == features, parent == OwnTools && name == "tool":
		child.layout = feature
	case parent != ServerInfo && parent != OwnTools:
		// A definition named Credentials describes a secret, and holds none.
		child.layout, child.schema = schemaPart, child.schema || name == "$defs" || name == "definitions"
	}
	return child
}

func (r *Redactor) blockMember(doc *document, child position, key []byte, b *block) (span, error) {
	replaced := b.kind != "" && !keptBlock(b.kind)
	switch {
	case replaced:
		return doc.next()
	case string(key) == "type" && doc.Peek() == '"':
		s, err := doc.next()
		if err == nil {
			b.kind = string(unquote(doc.at(s)))
		}
		return s, err
	case string(key) == "resource":
		child.layout = resourceContents
		s, err := r.value(doc, child)
		if err == nil {
			resource, _ := rawjson.ParseObject(doc.at(s))
			b.hasBlob = b.hasBlob || resource.Has("blob")
		}
		return s, err
	}
	child.layout = blockText
	return r.value(doc, child)
}

// replaceBlock puts a notice in place of a content block that is not text.
func (r *Redactor) replaceBlock(whole span, b block) {
	var notice string
	switch {
	case b.kind == "image":
		notice = imageNotice
	case b.kind == "audio":
		notice = audioNotice
	case b.kind == "resource" && b.hasBlob:
		notice = resourceNotice
	case keptBlock(b.kind):
		return
	case typeName.MatchString(b.kind) && r.scanner.Edits([]byte(b.kind), scan.All) == nil:
		notice = `[unsupported content type "` + b.kind + `"` + noticeEnding
	default:
		notice = `[unsupported content type "undefined"` + noticeEnding
	}
	r.replace(whole, `{"type":"text","text":`+string(rawjson.Quote(notice))+`}`, scan.Binary)
	r.shape.Unsettled = true
}
