package gitstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/gitstore/pack"
	"github.com/datamirror/datamirror/mirror/parallel"
)

// Damage is what CheckObjects found.
type Damage struct {
	// Checked is the number of objects, and Bytes their size.
	Checked, Bytes int64
	// Files maps each damaged pack, index or loose object to what is wrong with it.
	Files map[string]error
	// Objects maps each object that cannot be read back to the file that holds it.
	Objects map[ID]string
}

// objectCheck is one pass over all objects.
type objectCheck struct {
	ctx context.Context
	// hashing are the large versions that are being hashed while the next ones are built.
	hashing sync.WaitGroup
	turns   chan struct{}

	mu sync.Mutex
	Damage
}

// CheckObjects compares every pack with its checksum and every object with its id, on all cores.
func (r *Repo) CheckObjects(ctx context.Context) (Damage, error) {
	c := &objectCheck{ctx: ctx, turns: make(chan struct{}, min(runtime.GOMAXPROCS(0), 16)), Damage: Damage{Files: map[string]error{}, Objects: map[ID]string{}}}
	loose := r.looseObjects()
	parallel.Each(len(loose), func(i int) {
		object, err := openLoose(r.loosePath(loose[i]))
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) { // else git has just packed it
				c.note(r.loosePath(loose[i]), loose[i], 0, err)
			}
			return
		}
		defer object.close()
		c.note(r.loosePath(loose[i]), loose[i], object.looseSize, r.copyObject(io.Discard, loose[i], object))
	})
	if err := r.packs.refresh(); err != nil {
		return c.Damage, err
	}
	packs := r.packs.all()
	for i, p := range packs {
		c.checkPack(p, packs[:i])
	}
	c.hashing.Wait()
	parallel.Each(len(packs), func(i int) {
		if ctx.Err() != nil {
			return
		}
		err := packs[i].CheckSums()
		c.mu.Lock()
		defer c.mu.Unlock()
		if errors.Is(err, pack.ErrIndexDamaged) {
			delete(c.Files, packs[i].Path+".pack")
			c.Files[packs[i].Path+".idx"] = err
		} else if err != nil {
			c.Files[packs[i].Path+".pack"] = err
		}
	})
	return c.Damage, ctx.Err()
}

func (c *objectCheck) note(file string, id ID, size int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Checked, c.Bytes = c.Checked+1, c.Bytes+size; err != nil {
		c.Files[file], c.Objects[id] = err, file
	}
}

// packCheck builds each object of a pack once, from its base, where reading them one by one would build each chain again.
type packCheck struct {
	*objectCheck
	pack *pack.Pack
	// newer packs hide this one's copies of their objects, which its checksum covers well enough.
	newer  []*pack.Pack
	links  []pack.Linked
	deltas map[int][]int
}

func (c *objectCheck) checkPack(p *pack.Pack, newer []*pack.Pack) {
	reader := p.Reader()
	links, _ := reader.Links() // an entry that it could not read fails below
	reader.Close()
	check := &packCheck{c, p, newer, links, map[int][]int{}}
	var wholes []int
	for i, link := range links {
		if link.Base < 0 {
			wholes = append(wholes, i)
		} else {
			check.deltas[link.Base] = append(check.deltas[link.Base], i)
		}
	}
	parallel.Each(len(wholes), func(i int) { check.family(wholes[i]) })
}

// family checks a whole object and all that is built on it.
func (c *packCheck) family(whole int) {
	reader := c.pack.Reader()
	defer reader.Close()
	root := c.links[whole]
	if len(c.deltas[whole]) == 0 && root.Type != plumbing.InvalidObject {
		c.hash(root.ID, root.Type, root.Size, func(w io.Writer) error { return reader.WriteWhole(w, root.Link) })
		return
	}
	if root.Size >= largeBlob {
		largeTurns <- struct{}{}
		defer func() { <-largeTurns }()
	}
	type step struct {
		link int
		base *delta.Content
		err  error
	}
	for stack := []step{{link: whole}}; len(stack) > 0 && c.ctx.Err() == nil; {
		next := stack[len(stack)-1]
		stack[len(stack)-1], stack = step{}, stack[:len(stack)-1]
		link, content, err := c.links[next.link], next.base, next.err
		switch {
		case err != nil:
		case link.Type == plumbing.InvalidObject:
			err = pack.DamageError{Path: c.pack.Path, Offset: link.Offset, Cause: "the entry cannot be read"}
		case next.link == whole:
			content, err = reader.Whole(link.Link)
		default:
			content, err = reader.Apply(content, []pack.Link{link.Link})
		}
		for _, child := range c.deltas[next.link] {
			stack = append(stack, step{child, content, err})
		}
		switch {
		case err != nil:
			c.hash(link.ID, root.Type, 0, func(io.Writer) error { return err })
		case content.Size() < largeBlob:
			c.hash(link.ID, root.Type, content.Size(), writing(content))
		default:
			c.turns <- struct{}{}
			c.hashing.Go(func() {
				defer func() { <-c.turns }()
				c.hash(link.ID, root.Type, content.Size(), writing(content))
			})
		}
	}
}

func (c *packCheck) hash(id ID, kind plumbing.ObjectType, size int64, write func(io.Writer) error) {
	if holder, _ := findIn(c.newer, id); holder == nil && c.ctx.Err() == nil {
		c.note(c.pack.Path+".pack", id, size, checked(io.Discard, id, kind, size, write))
	}
}
