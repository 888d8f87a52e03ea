package gitstore

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

const (
	// A pack is rewritten when this part of it is dead...
	deadShare = 4
	// ...or this part, once it has stopped losing entries, since then once is enough.
	settledDeadShare = 16
	// Packs below smallPack are merged when there are more than smallPacks of them.
	smallPack  = 32 << 20
	smallPacks = 8
	// One run rewrites at most this much, beyond what it wrote itself times deadShare.
	rewriteBudget = 256 << 20
)

// ledger estimates, by pack name, the dead bytes: those of entries that were
// carried into a newer pack. It only decides when to look; losing it costs one count.
type ledger map[string]int64

func packName(p *pack.Pack) string { return filepath.Base(p.Path) }

func (r *Repo) ledgerPath() string { return r.OwnPath("cache/packs.json") }

// Compact gives back the room that the published batch made dead, and keeps
// the number of packs low. It drops only entries that a newer pack holds, and a
// pack only once its replacement is durable, so a failure loses nothing.
// Nothing else may be reading the repository through r meanwhile.
func (b *Batch) Compact(ctx context.Context) error {
	r := b.repo
	if r.gitIsRepacking() {
		return nil
	}
	if err := r.packs.refresh(); err != nil {
		return err
	}
	dead := b.updatedLedger()
	victims := b.chooseVictims(dead)
	err := r.rewrite(ctx, victims, dead)
	kept := ledger{}
	for _, p := range r.packs.all() {
		kept[packName(p)] = dead[packName(p)]
	}
	text, _ := json.Marshal(kept) // a map of numbers always encodes
	return cmp.Or(err, r.Sharing.Replace(r.ledgerPath(), text, disk.Disposable))
}

// updatedLedger counts afresh if a pack is unaccounted for, as after a crash, a clone or git's gc.
func (b *Batch) updatedLedger() ledger {
	var dead ledger
	if text, err := os.ReadFile(b.repo.ledgerPath()); err != nil || json.Unmarshal(text, &dead) != nil || dead == nil {
		dead = ledger{}
	}
	for _, p := range b.written {
		dead[packName(p)] += 0
	}
	for p, bytes := range b.carried {
		if _, known := dead[packName(p)]; known {
			dead[packName(p)] += bytes
		}
	}
	packs := b.repo.packs.all()
	if !slices.ContainsFunc(packs, func(p *pack.Pack) bool { _, known := dead[packName(p)]; return !known }) {
		return dead
	}
	for i, p := range packs {
		dead[packName(p)] = deadBytes(p, packs[:i])
	}
	return dead
}

func deadBytes(p *pack.Pack, newer []*pack.Pack) (total int64) {
	for entry := range p.Entries() {
		if holder, _ := findIn(newer, entry.ID); holder != nil {
			_, end, _ := p.EntryAt(entry.Offset) // the offset came from the same index
			total += end - entry.Offset
		}
	}
	return total
}

func (b *Batch) chooseVictims(dead ledger) (victims []*pack.Pack) {
	live := func(p *pack.Pack) int64 { return max(p.Size-dead[packName(p)], 0) }
	budget := int64(rewriteBudget)
	for _, p := range b.written {
		budget += deadShare * p.Size
	}
	candidates := slices.DeleteFunc(slices.Clone(b.repo.packs.all()), func(p *pack.Pack) bool {
		// Rewriting a cruft pack would keep git from ever pruning its objects.
		return slices.Contains(b.written, p) || disk.Exists(p.Path+".keep") || disk.Exists(p.Path+".mtimes")
	})
	slices.SortFunc(candidates, func(x, y *pack.Pack) int { return cmp.Compare(live(x), live(y)) })
	var small []*pack.Pack
	var merged int64
	for _, p := range candidates {
		share := int64(deadShare)
		if b.carried[p] == 0 {
			share = settledDeadShare
		}
		// The budget may be overdrawn once, or a pack larger than it would never be rewritten.
		if dead[packName(p)]*share >= p.Size && budget > 0 {
			victims, budget, merged = append(victims, p), budget-live(p), merged+live(p)
		} else if p.Size < smallPack {
			small = append(small, p)
		}
	}
	if len(small) <= smallPacks {
		return victims
	}
	// Merging only packs of like size copies each byte a logarithmic number of times.
	for i, p := range small {
		if len(small)-i < smallPacks && p.Size > 2*merged || merged > fullPack {
			break
		}
		victims, merged = append(victims, p), merged+p.Size
	}
	return victims
}

// rewrite moves what only the victims hold into new packs, then deletes them.
func (r *Repo) rewrite(ctx context.Context, victims []*pack.Pack, dead ledger) error {
	out := r.NewBatch()
	defer out.Discard()
	var newer []*pack.Pack
	for _, p := range r.packs.all() {
		if !slices.Contains(victims, p) {
			newer = append(newer, p)
			continue
		}
		onlyHere := func(id ID) bool { holder, _ := findIn(newer, id); return holder == nil }
		if err := out.carryAll(ctx, p, onlyHere); err != nil {
			return err
		}
	}
	if err := out.Publish(); err != nil {
		return err
	}
	for _, p := range victims {
		// A pack in which nothing could be dropped comes out under its old name.
		if slices.ContainsFunc(out.written, func(w *pack.Pack) bool { return w.Path == p.Path }) {
			dead[packName(p)] = 0
		} else if err := r.packs.remove(p); err != nil {
			return err
		}
	}
	return nil
}

// carryAll copies the wanted entries of a pack, with the entries that they are built on.
func (b *Batch) carryAll(ctx context.Context, from *pack.Pack, wanted func(ID) bool) error {
	var offsets []int64
	for entry := range from.Entries() {
		if wanted(entry.ID) {
			offsets = append(offsets, entry.Offset)
		}
	}
	slices.Sort(offsets)
	reader := from.Reader()
	defer reader.Close()
	for _, offset := range offsets {
		// The pack is ended only before a whole object, or a chain would be copied twice.
		if l := &b.small; l.writer != nil && l.writer.Size() >= fullPack && reader.StartsChain(offset) {
			if err := b.publishLane(l); err != nil {
				return err
			}
		}
		writer, err := b.writerOf(&b.small)
		if err == nil {
			_, err = writer.Carry(reader, offset)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
