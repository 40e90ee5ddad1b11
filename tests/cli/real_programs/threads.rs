// Threads share a mutex and a channel, and the main thread spins until all have begun.
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{mpsc, Mutex};
use std::thread;

fn main() {
    let begun = AtomicUsize::new(0);
    let order = Mutex::new(String::new());
    let (sender, receiver) = mpsc::sync_channel(2);
    thread::scope(|scope| {
        for name in 'a'..='d' {
            let (sender, order, begun) = (sender.clone(), &order, &begun);
            scope.spawn(move || {
                begun.fetch_add(1, Ordering::SeqCst);
                for _ in 0..25 {
                    order.lock().unwrap().push(name);
                    sender.send(name).unwrap();
                }
            });
        }
        drop(sender);
        let mut spins = 0u64;
        while begun.load(Ordering::SeqCst) < 4 {
            spins += 1;
        }
        println!("{:?} after {} spins", receiver.iter().collect::<HashSet<_>>(), spins);
    });
    let order = order.into_inner().unwrap();
    println!("{} turns: {}", order.len(), order);
}
