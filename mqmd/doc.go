// Package mqmd reads and writes IBM MQ's message descriptor and fixed headers.
package mqmd
