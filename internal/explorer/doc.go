// Package explorer keeps redacted events and answers questions about them.
//
// [Queries] is the one query layer: the pages, the JSON routes and the MCP server all ask it. This package has the
// figures and lists, package triage the findings, and package storage the contract of the stores below them.
//
// Every string in a result was written by a stranger, and must stay text wherever it is shown.
package explorer
