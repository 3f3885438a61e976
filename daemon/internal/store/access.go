package store

import "time"

// A Token is what is kept of one: never the token itself.
type Token struct {
	Name      string    `json:"name"`
	Hash      [32]byte  `json:"hash"`
	Role      string    `json:"role"`
	Sources   []string  `json:"sources"`
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`
}

// An AuditEntry is one attempt to change something.
type AuditEntry struct {
	Number  uint64    `json:"number"`
	At      time.Time `json:"at"`
	By      string    `json:"by"`
	Call    string    `json:"call"`
	Request string    `json:"request"`
	Outcome string    `json:"outcome"`
	Result  string    `json:"result"`
}

func tokensKey() key           { return newKey('T') }
func tokenKey(name string) key { return newKey('T', name) }
func auditKey() key            { return newKey('A') }

// SaveToken adds a token.
func (s *Store) SaveToken(token *Token) error {
	return s.update(func(t *txn) error { return t.setJSON(tokenKey(token.Name), token) })
}

// DeleteToken removes a token.
func (s *Store) DeleteToken(name string) error {
	return s.update(func(t *txn) error { return t.delete(tokenKey(name)) })
}

// Tokens returns every token, in the order of their names.
func (s *Snapshot) Tokens() (tokens []*Token, err error) {
	err = scanJSON(s.txn, tokensKey(), tokensKey(), func(_ []byte, token *Token) error {
		tokens = append(tokens, token)
		return nil
	})
	return tokens, err
}

// SaveAudit numbers an entry, and adds it to the audit log. Calls must not overlap.
func (s *Store) SaveAudit(entry *AuditEntry) error {
	return s.update(func(t *txn) error {
		entry.Number = t.last(auditKey()) + 1
		return t.setJSON(auditKey().number(entry.Number), entry)
	})
}

// Audit visits the audit log below a number, or all of it for 0, the newest first.
func (s *Snapshot) Audit(before uint64, visit func(uint64, *AuditEntry) error) error {
	return newest(s.txn, auditKey(), before, visit)
}
