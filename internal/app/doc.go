// Package app wires the gateway's parts together, and does the work of each command.
package app
