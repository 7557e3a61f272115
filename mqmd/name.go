package mqmd

import (
	"errors"
	"fmt"
	"strings"
)

// ValidateName checks that MQ allows name for a queue or a queue manager.
func ValidateName(name string) error {
	if name == "" {
		return errors.New("an MQ name cannot be empty")
	}
	for _, r := range name {
		if !isNameRune(r) {
			return fmt.Errorf("MQ name %q cannot hold %q: only A-Z a-z 0-9 . / _ %% are allowed", name, r)
		}
	}
	if len(name) > nameLength {
		return fmt.Errorf("MQ name %q has %d characters; the most is %d", name, len(name), nameLength)
	}
	return nil
}

func isNameRune(r rune) bool {
	return 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune("./_%", r)
}
